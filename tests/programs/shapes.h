/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHAPES_H
#define SHAPES_H

namespace shapes
{
struct Shape {
	virtual ~Shape() = default;
	virtual long area() const = 0;
};

struct Degenerate {
	long side;
};

template <typename T> class List
{
      public:
	~List()
	{
		delete[] items;
	}

	void add(T item);

	template <typename Visit> void each(Visit visit) const
	{
		for (int i = 0; i < count; i++)
			visit(items[i]);
	}

      private:
	T *items = nullptr;
	int count = 0;
};

template <typename T> void List<T>::add(T item)
{
	if (!(count & (count - 1))) {
		T *grown = new T[count ? 2 * count : 1];
		T *next = grown;

		each([&](T old) { *next++ = old; });
		delete[] items;
		items = grown;
	}
	items[count++] = item;
}

Shape *make(long side);
long first_side();
} // namespace shapes

#endif
