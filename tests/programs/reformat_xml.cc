// SPDX-License-Identifier: GPL-2.0-only
// Gives TinyXML-2 work: makes a document of the lines of its input, then parses and prints it.
#include <stdio.h>

#include "tinyxml2.h"

int main()
{
	tinyxml2::XMLPrinter text;
	char line[256];

	text.OpenElement("lines");
	for (int number = 0; fgets(line, sizeof(line), stdin); number++) {
		text.OpenElement("line");
		text.PushAttribute("number", number);
		text.PushText(line);
		text.CloseElement();
	}
	text.CloseElement();

	tinyxml2::XMLDocument document;

	for (int round = 0; round < 5; round++)
		if (document.Parse(text.CStr()))
			return 1;
	document.Print();
}
