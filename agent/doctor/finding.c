// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "doctor/finding.h"

void finding_add(finding_vec *findings, enum severity severity, const char *check,
		 const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vec_push(findings, (struct finding){ severity, check, mem_vprintf(format, args), NULL });
	va_end(args);
}

void finding_fix(finding_vec *findings, const char *format, ...)
{
	struct finding *finding = vec_last(findings);
	va_list args;
	char *more;

	va_start(args, format);
	more = mem_vprintf(format, args);
	va_end(args);
	text_append(&finding->fix, "%s%s", finding->fix ? " " : "", more);
	free(more);
}

void findings_free(finding_vec *findings)
{
	vec_for_each(finding, findings) {
		free(finding->text);
		free(finding->fix);
	}
	vec_free(findings);
}
