// SPDX-License-Identifier: GPL-2.0-only
// Makes up formulas, then parses and evaluates them: templates, variants, virtual calls, and an
// exception for each one that is wrong. The argument is the number of rounds.
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace
{
using Random = std::mt19937;
using Value = std::variant<long, double, std::string>;
using Names = std::map<std::string, Value>;

struct Node {
	virtual ~Node() = default;
	virtual Value evaluate(const Names &names) const = 0;
};

using Tree = std::unique_ptr<Node>;

template <typename T> struct Constant : Node {
	T value;

	explicit Constant(T given) : value(std::move(given))
	{
	}

	Value evaluate(const Names &) const override
	{
		return value;
	}
};

struct Variable : Constant<std::string> {
	using Constant::Constant;

	Value evaluate(const Names &names) const override
	{
		return names.at(value);
	}
};

template <typename Operation> struct Binary : Node {
	Tree left, right;

	template <typename A, typename B> Value operator()(const A &a, const B &b) const
	{
		if constexpr (std::is_arithmetic_v<A> && std::is_arithmetic_v<B>)
			return Operation()(double(a), double(b)) > 50 ? Value(long(a) % 7) :
									Value(double(b) + 1);
		else if constexpr (std::is_same_v<A, B>)
			return a < b ? a + b : b;
		else if constexpr (std::is_same_v<A, double>)
			throw std::domain_error("a fraction of a text");
		else if constexpr (std::is_same_v<A, long>)
			return std::to_string(a) + b;
		else
			return long(a.size());
	}

	Value evaluate(const Names &names) const override
	{
		return std::visit(*this, left->evaluate(names), right->evaluate(names));
	}
};

template <typename Operation> Tree join(Tree left, Tree right)
{
	auto node = std::make_unique<Binary<Operation>>();

	node->left = std::move(left);
	node->right = std::move(right);
	return node;
}

Tree parse(const char *&at)
{
	static const std::map<char, std::function<Tree(Tree, Tree)>> operators = {
		{ '+', join<std::plus<>> },
		{ '-', join<std::minus<>> },
		{ '*', join<std::multiplies<>> },
		{ '/', join<std::divides<>> },
	};
	std::string word;

	if (*at == '(') {
		Tree left = parse(++at);
		const auto &make = operators.at(*at++);
		Tree right = parse(at);

		at++;
		return make(std::move(left), std::move(right));
	}
	while (std::isalnum(*at) || *at == '.' || *at == '\'')
		word += *at++;
	if (word[0] == '\'')
		return std::make_unique<Constant<std::string>>(word.substr(1));
	if (std::isalpha(word[0]))
		return std::make_unique<Variable>(word);
	if (word.find('.') != word.npos)
		return std::make_unique<Constant<double>>(std::stod(word));
	return std::make_unique<Constant<long>>(std::stol(word));
}

std::string invent_name(Random &random)
{
	return { char('a' + random() % 6), char('a' + random() % 6) };
}

void invent(std::ostream &out, Random &random, int depth)
{
	auto choice = random() % (depth ? 64 : 24);

	if (choice < 10) {
		out << random() % 200;
	} else if (choice < 13) {
		out << random() % 30 << '.' << random() % 10;
	} else if (choice < 23) {
		out << invent_name(random);
	} else if (choice < 24) {
		out << '\'' << invent_name(random);
	} else {
		invent(out << '(', random, depth - 1);
		invent(out << "+-*/"[random() % 4], random, depth - 1);
		out << ')';
	}
}
} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): any other exception is a fault of this program
int main(int argc, char **argv)
{
	Random random(static_cast<unsigned int>(argc));
	size_t sum = 0;
	Names names;

	while (names.size() < 36)
		names[invent_name(random)] = long(random() % 100);
	for (long n = 1000 * (argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1); n > 0; n--) {
		std::ostringstream out;

		invent(out, random, 5);

		std::string text = out.str();
		const char *at = text.c_str();
		Tree tree = parse(at);

		for (int i = 0; i < 3; i++) {
			try {
				Value value = tree->evaluate(names);

				sum += value.index();
				names[invent_name(random)] =
					value.index() < 2 ? value : Value(long(random() % 100));
			} catch (const std::domain_error &error) {
				sum += *error.what();
				break;
			}
		}
	}
	std::printf("%zu\n", sum);
}
