// SPDX-License-Identifier: GPL-2.0
#define ZLIB_CONST
#include <lzma.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "elf/elf.h"
#include "symbol/unpack.h"

#define MAX_XZ_MEMORY_BYTES (256 << 20)
#define WITH_GZIP_HEADER 16

static bool unpack_xz(const void *data, size_t len, struct unpack_output *output)
{
	lzma_stream stream = { .next_in = data, .avail_in = len };
	lzma_ret ret = lzma_stream_decoder(&stream, MAX_XZ_MEMORY_BYTES, 0);
	u8 chunk[UNPACK_CHUNK_BYTES];

	while (ret == LZMA_OK) {
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		ret = lzma_code(&stream, LZMA_FINISH);
		if (!unpack_write(output, chunk, sizeof(chunk) - stream.avail_out))
			ret = LZMA_BUF_ERROR;
	}
	lzma_end(&stream);
	return ret == LZMA_STREAM_END;
}

static bool unpack_gzip(const void *data, size_t len, struct unpack_output *output)
{
	z_stream stream = { .next_in = data, .avail_in = len };
	int ret = inflateInit2(&stream, WITH_GZIP_HEADER + MAX_WBITS);
	u8 chunk[UNPACK_CHUNK_BYTES];

	while (ret == Z_OK) {
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		ret = inflate(&stream, Z_NO_FLUSH);
		if (!unpack_write(output, chunk, sizeof(chunk) - stream.avail_out))
			ret = Z_BUF_ERROR;
	}
	inflateEnd(&stream);
	return ret == Z_STREAM_END;
}

static bool unpack_any(const u8 *data, size_t len, struct unpack_output *output)
{
	switch (*data) {
	case 0xfd:
		return unpack_xz(data, len, output);
	case 0x1f:
		return unpack_gzip(data, len, output);
	default:
		return unpack_zstd(data, len, output);
	}
}

static int unpack_file(int fd)
{
	struct unpack_output output = { memfd_create("unpacked", MFD_CLOEXEC), UNPACK_MAX_BYTES };
	struct stat status;
	bool is_unpacked = false;

	if (output.fd >= 0 && !fstat(fd, &status) && status.st_size &&
	    status.st_size <= ELF_MAX_READ_BYTES) {
		u8 *data = mem_zalloc(status.st_size, 1);

		is_unpacked = file_read_at(fd, data, status.st_size, 0) &&
			      unpack_any(data, status.st_size, &output);
		free(data);
	}
	if (output.fd >= 0 && !is_unpacked)
		close(output.fd);
	return is_unpacked ? output.fd : -1;
}

const struct unpack_ops feature_unpack = {
	.unpack = unpack_file,
};
