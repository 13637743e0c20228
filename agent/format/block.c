// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <string.h>
#include <zstd.h>

#include "base/file.h"
#include "base/hash.h"
#include "format/block.h"

#define COMPRESSION_LEVEL 3
/* Columns of differences have few long matches, and the level's own tables take up to 768 KiB. */
#define MATCH_TABLE_BITS 13
/* A file without a header is a recording only if it has a sound block this near its start. */
#define MAX_HEADLESS_BYTES (1 << 20)

/* Both begin alike, so that one search finds either: recordings may be joined with cat. */
#define MARKER_PREFIX \
	"\xf1"        \
	"FP"
static const char file_marker[8] = MARKER_PREFIX "ROF\r\n";
static const char block_marker[4] = MARKER_PREFIX "B";

/* Little-endian. Each ends in a checksum of the rest. */
struct file_header {
	char marker[8];
	u32 version;
	u32 checksum;
};

struct block_header {
	char marker[4];
	u32 type;
	u32 dictionary;
	u32 packed_bytes;
	u32 unpacked_bytes;
	u32 checksum;
};

union header {
	struct file_header file;
	struct block_header block;
};

_Static_assert(sizeof(struct file_header) == FILE_HEADER_BYTES, "no padding");
_Static_assert(sizeof(struct block_header) == BLOCK_HEADER_BYTES, "no padding");

static u32 checksum(const void *header, size_t size)
{
	u64 hash = hash_fnv(HASH_FNV_START, header, size - sizeof(u32));

	return htole32((u32)(hash ^ hash >> 32));
}

void block_put_file_header(bytes *out)
{
	struct file_header header = { .version = htole32(FORMAT_VERSION) };

	memcpy(header.marker, file_marker, sizeof(header.marker));
	header.checksum = checksum(&header, sizeof(header));
	put_raw(out, &header, sizeof(header));
}

struct block_packer {
	ZSTD_CCtx *zstd;
};

struct block_packer *block_packer_new(void)
{
	struct block_packer *packer = mem_new(struct block_packer);

	packer->zstd = mem_check(ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_hashLog, MATCH_TABLE_BITS);
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_chainLog, MATCH_TABLE_BITS);
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
	return packer;
}

void block_packer_free(struct block_packer *packer)
{
	ZSTD_freeCCtx(packer->zstd);
	free(packer);
}

int block_pack(struct block_packer *packer, bytes *out, enum block_type type, u32 dictionary,
	       const bytes *payload, struct error *err)
{
	size_t packed, room = ZSTD_compressBound(payload->len);
	struct block_header header;

	if (payload->len > BLOCK_MAX_BYTES)
		return error_set(err, -E2BIG,
				 "a block of the recording would be larger than %u MiB",
				 BLOCK_MAX_BYTES >> 20);

	vec_reserve(out, out->len + sizeof(header) + room);
	packed = ZSTD_compress2(packer->zstd, out->at + out->len + sizeof(header), room,
				payload->at, payload->len);
	if (ZSTD_isError(packed))
		return error_set(err, -ENOMEM, "cannot compress: %s", ZSTD_getErrorName(packed));

	memcpy(header.marker, block_marker, sizeof(header.marker));
	header.type = htole32(type);
	header.dictionary = htole32(dictionary);
	header.packed_bytes = htole32(packed);
	header.unpacked_bytes = htole32(payload->len);
	header.checksum = checksum(&header, sizeof(header));
	put_raw(out, &header, sizeof(header));
	out->len += packed;
	return 0;
}

int block_check_expansion(u64 file_bytes, u64 unpacked_bytes, struct error *err)
{
	if (unpacked_bytes <= BLOCK_FREE_BYTES + BLOCK_MAX_EXPANSION * file_bytes)
		return 0;
	error_describe(err, -E2BIG, "unpacks to more than %u MiB and %u times its size",
		       BLOCK_FREE_BYTES >> 20, BLOCK_MAX_EXPANSION);
	return error_advise(err, "No real recording does that, so the file is damaged or forged. "
				 "Leave it out.");
}

void block_scanner_start(struct block_scanner *scanner, int fd, u64 size)
{
	*scanner = (struct block_scanner){
		.fd = fd,
		.size = size,
		.zstd = scanner->zstd ?: mem_check(ZSTD_createDCtx()),
		.packed = scanner->packed,
		.unpacked = scanner->unpacked,
	};
}

void block_scanner_free(struct block_scanner *scanner)
{
	ZSTD_freeDCtx(scanner->zstd);
	vec_free(&scanner->packed);
	vec_free(&scanner->unpacked);
}

/* What lies at an offset. A negative errno is a failed read. */
enum found {
	FOUND_BLOCK,
	FOUND_FILE_HEADER,
	FOUND_NEWER_FORMAT,
	FOUND_EXCESS,
	FOUND_CUT,
	FOUND_DAMAGE
};

static int read_block(struct block_scanner *scanner, const struct block_header *header,
		      struct block *block, struct error *err)
{
	u32 packed = le32toh(header->packed_bytes), unpacked = le32toh(header->unpacked_bytes);

	if (header->checksum != checksum(header, sizeof(*header)) || unpacked > BLOCK_MAX_BYTES ||
	    packed > ZSTD_compressBound(unpacked))
		return FOUND_DAMAGE;
	if (scanner->size - scanner->offset < sizeof(*header) + packed)
		return FOUND_CUT;
	scanner->handled_bytes += packed + unpacked;
	if (block_check_expansion(scanner->offset + packed, scanner->handled_bytes, err))
		return FOUND_EXCESS;

	vec_reserve(&scanner->packed, packed);
	vec_reserve(&scanner->unpacked, unpacked);
	if (!file_read_at(scanner->fd, scanner->packed.at, packed,
			  scanner->offset + sizeof(*header)))
		return -errno;
	if (ZSTD_decompressDCtx(scanner->zstd, scanner->unpacked.at, unpacked, scanner->packed.at,
				packed) != unpacked)
		return FOUND_DAMAGE;

	*block = (struct block){
		.offset = scanner->offset,
		.size = sizeof(*header) + packed,
		.type = le32toh(header->type),
		.dictionary = le32toh(header->dictionary),
		.payload = { scanner->unpacked.at, scanner->unpacked.at + unpacked, false },
	};
	return FOUND_BLOCK;
}

static int examine(struct block_scanner *scanner, struct block *block, struct error *err)
{
	size_t len = MIN(scanner->size - scanner->offset, sizeof(union header));
	union header header;

	if (!file_read_at(scanner->fd, &header, len, scanner->offset))
		return -errno;

	if (!memcmp(&header, block_marker, MIN(len, sizeof(block_marker))))
		return len < sizeof(header.block) ? FOUND_CUT :
						    read_block(scanner, &header.block, block, err);
	if (memcmp(&header, file_marker, MIN(len, sizeof(file_marker))) != 0)
		return FOUND_DAMAGE;
	if (len < sizeof(header.file))
		return FOUND_CUT;
	if (header.file.checksum != checksum(&header.file, sizeof(header.file)))
		return FOUND_DAMAGE;
	return le32toh(header.file.version) > FORMAT_VERSION ? FOUND_NEWER_FORMAT :
							       FOUND_FILE_HEADER;
}

/* Moves on by at least a byte, to the next place where a marker may begin. */
static int skip_to_marker(struct block_scanner *scanner)
{
	const size_t prefix = strlen(MARKER_PREFIX);
	char chunk[4096];
	const char *marker;
	size_t len;

	scanner->offset++;
	len = MIN(scanner->size - scanner->offset, sizeof(chunk));
	if (!file_read_at(scanner->fd, chunk, len, scanner->offset))
		return -errno;
	marker = memmem(chunk, len, MARKER_PREFIX, prefix);
	if (marker)
		scanner->offset += marker - chunk;
	else
		scanner->offset += len < sizeof(chunk) ? len : len - prefix;
	return 0;
}

static int not_a_recording(struct error *err)
{
	error_describe(err, -ENOEXEC, "not a fieldprof recording");
	return error_advise(err, "Make one with 'fieldprof record', or from folded stacks with "
				 "'fieldprof import'.");
}

static void count_damage(struct block_scanner *scanner, u64 since)
{
	scanner->damaged_bytes += scanner->offset - since;
	scanner->damaged_places += scanner->offset != since;
}

int block_scanner_next(struct block_scanner *scanner, struct block *block, struct error *err)
{
	u64 sound_until = scanner->offset;
	bool cut = false;

	while (scanner->offset < scanner->size) {
		int found = examine(scanner, block, err);

		if (found == FOUND_EXCESS)
			return err->code;
		if (found == FOUND_NEWER_FORMAT) {
			error_describe(err, -EPROTO, "recorded in a newer format");
			return error_advise(err, "Update fieldprof on this machine.");
		}
		if (found == FOUND_BLOCK || found == FOUND_FILE_HEADER) {
			count_damage(scanner, sound_until);
			scanner->saw_header = true;
			scanner->offset += found == FOUND_BLOCK ? block->size : FILE_HEADER_BYTES;
			if (found == FOUND_BLOCK)
				return 1;
			sound_until = scanner->file_start = scanner->offset;
			cut = false;
			continue;
		}

		cut |= found == FOUND_CUT && scanner->offset == sound_until;
		if (found < 0 || skip_to_marker(scanner))
			return error_errno(err, "cannot read");
		if (!scanner->saw_header && scanner->offset > MAX_HEADLESS_BYTES)
			return not_a_recording(err);
	}

	if (cut)
		scanner->cut_bytes = scanner->size - sound_until;
	else if (!scanner->saw_header && scanner->size)
		return not_a_recording(err);
	else
		count_damage(scanner, sound_until);
	return 0;
}
