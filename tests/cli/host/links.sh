# shellcheck shell=sh
# The links between the pages of the manual.

test_every_link_in_the_manual_leads_somewhere() {
	cd "$TESTS/.." || return
	find README.md CHANGELOG.md docs boards -name '*.md' -exec tests/guides/links.py {} +
}

test_a_link_to_a_missing_file_or_heading_is_found() {
	printf '%s\n' '# The e500'\''s *counters*' '' '    # Output' >there.md
	printf '%s\n' '# Here' '[a](there.md#the-e500s-counters) [b](#here) [c](https://example.org/)' \
		'[d](gone.md)' '[e](there.md#output)' '[f](#there)' >here.md
	run 1 "$TESTS/guides/links.py" here.md
	equal "$(cat err)" 'here.md:3: no such file: gone.md
here.md:4: no such heading: there.md#output
here.md:5: no such heading: #there'
}
