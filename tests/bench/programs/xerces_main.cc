// SPDX-License-Identifier: GPL-2.0-only
// Validates a document against its schema, and writes its text out again in UTF-8.
// Prints the number of faults, of elements and attributes, and of bytes written.
#include <cstdio>
#include <memory>
#include <xercesc/framework/MemBufFormatTarget.hpp>
#include <xercesc/sax2/Attributes.hpp>
#include <xercesc/sax2/DefaultHandler.hpp>
#include <xercesc/sax2/SAX2XMLReader.hpp>
#include <xercesc/sax2/XMLReaderFactory.hpp>
#include <xercesc/util/PlatformUtils.hpp>

using namespace xercesc;

namespace
{

struct Summary : DefaultHandler {
	size_t faults = 0;
	size_t nodes = 0;
	MemBufFormatTarget bytes;
	XMLFormatter formatter{ "UTF-8", &bytes };

	void error(const SAXParseException & /*fault*/) override
	{
		faults++;
	}

	void startElement(const XMLCh * /*uri*/, const XMLCh *name, const XMLCh * /*whole_name*/,
			  const Attributes &attributes) override
	{
		nodes += 1 + attributes.getLength();
		formatter << name;
	}

	void characters(const XMLCh *text, XMLSize_t length) override
	{
		formatter.formatBuf(text, length, XMLFormatter::CharEscapes);
	}
};

} // namespace

int main(int argc, char **argv)
{
	if (argc != 2) {
		std::fputs("usage: xerces DOCUMENT\n", stderr);
		return 2;
	}
	XMLPlatformUtils::Initialize();

	Summary summary;
	std::unique_ptr<SAX2XMLReader> reader(XMLReaderFactory::createXMLReader());

	reader->setFeature(XMLUni::fgSAX2CoreValidation, true);
	reader->setContentHandler(&summary);
	reader->setErrorHandler(&summary);
	reader->parse(argv[1]);
	std::printf("%zu %zu %zu\n", summary.faults, summary.nodes, summary.bytes.getLen());
	return 0;
}
