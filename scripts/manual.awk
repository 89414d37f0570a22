# SPDX-License-Identifier: GPL-2.0-only
# Makes the manual page: awk -v version=V -f manual.awk options.md TEMPLATE
#
# The first block of code in options.md becomes @SYNOPSIS@, "Exit status" becomes @STATUS@, and the
# rest becomes @OPTIONS@. It knows the Markdown that the page uses: headings, paragraphs, lists,
# tables, indented code, `code` and links.

function replace(text, old, new,    at, done)
{
	for (done = ""; (at = index(text, old)); text = substr(text, at + length(old)))
		done = done substr(text, 1, at - 1) new
	return done text
}

# Text that is typed as it stands.
function literal(text)
{
	return replace(replace(replace(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq")
}

# A link to another page is followed by the page's name.
function unlink(text,    link)
{
	while (match(text, /\[[^][]*\]\([^)]*\)/)) {
		split(substr(text, RSTART + 1, RLENGTH - 2), link, /\]\(|#/)
		if (link[2] != "" && link[2] != link[1])
			link[1] = link[1] " (" link[2] ")"
		text = substr(text, 1, RSTART - 1) link[1] substr(text, RSTART + RLENGTH)
	}
	return text
}

function prose(text,    count, piece, i)
{
	count = split(unlink(text), piece, "`")
	for (text = "\\&"; ++i <= count;)
		text = text (i % 2 ? replace(piece[i], "\\", "\\e") : "\\fB" literal(piece[i]) "\\fR")
	return text
}

function add(line)
{
	parts[part] = parts[part] line "\n"
}

function enter(kind, request)
{
	if (block == kind)
		return 0
	if (block == "code")
		add(part == "SYNOPSIS" ? ".fi" : ".fi\n.RE")
	if (block == "code" && part == "SYNOPSIS")
		part = "OPTIONS"
	block = kind
	if (request != "")
		add(request)
	return 1
}

function cells(line, cell,    count, i)
{
	count = split(replace(line, "\\|", "\001"), cell, / *\| */)
	for (i = 2; i < count; i++)
		cell[i] = replace(cell[i], "\001", "|")
	return count - 1
}

# The first cell is the tag and the last is the text. Those between follow, under their headings.
function row(line,    cell, last, i)
{
	last = cells(line, cell)
	add(".TP 4\n" prose(cell[2]) "\n" prose(cell[last]) ".")
	for (i = 3; i < last; i++)
		if (cell[i] != "")
			add(prose(heading[i] ": " cell[i]) ".")
}

FNR != NR && /^@[A-Z]+@$/ { printf "%s", parts[substr($0, 2, length($0) - 2)]; next }
FNR != NR { print replace($0, "@VERSION@", version); next }

/^# / { part = "SYNOPSIS"; next }
/^$/ { enter(""); next }
/^## Exit status/ { enter(""); part = "STATUS"; next }
/^#/ { enter(""); part = "OPTIONS"; sub(/^#+ /, ""); add(".SS " prose($0)); next }
/^    / {
	enter("code", part == "SYNOPSIS" ? ".nf" : ".PP\n.RS 4\n.nf")
	add("\\&" literal(substr($0, 5)))
	next
}
/^\| ---/ { next }
/^\|/ { if (enter("table")) cells($0, heading); else row($0); next }
/^- / { enter("text"); add(".IP \\(bu 2\n" prose(substr($0, 3))); next }
{ enter("text", ".PP"); sub(/^ +/, ""); add(prose($0)) }
