/*
 * Writes a C or C++ value as a literal. It comes before the student's code, and includes next to nothing, so
 * that neither's names get in the way of the other's. It holds to C89 with gcc's extensions, and to C++11.
 */
#pragma GCC system_header

#ifdef __cplusplus
#include <type_traits>
#include <utility>
#endif

void gradespool_call(signed number);
void gradespool_begin(const char *start);
void gradespool_write(const char *text);
void gradespool_signed(long long value);
void gradespool_unsigned(unsigned long long value);
void gradespool_float(float value);
void gradespool_double(long double value);
void gradespool_truth(signed value);
void gradespool_character(char value);
void gradespool_text(const char *text, unsigned long size);
void gradespool_string(const char *text);
void gradespool_pointer(const void *pointer);
/* What a call returns is the caller's to free, so the pointers in this value must not count as leaks. */
void gradespool_keep(const void *value, unsigned long size);

#ifndef __cplusplus

#define GRADESPOOL_BE_STRICT                                                                                 \
	_Pragma("GCC diagnostic error \"-Wimplicit-function-declaration\"")                                  \
		_Pragma("GCC diagnostic error \"-Wint-conversion\"")                                         \
			_Pragma("GCC diagnostic error \"-Wincompatible-pointer-types\"")

/* clang-format off */
#define GRADESPOOL_DO(expression) \
	{ \
		__auto_type gradespool_value = __builtin_choose_expr( \
			__builtin_types_compatible_p(__typeof__(((void)0, expression)), void), \
			((void)expression, 0), ((void)0, expression)); \
		gradespool_keep((const void *)&gradespool_value, sizeof gradespool_value); \
		gradespool_begin("="); \
	}

#define GRADESPOOL_RETURN(expression) \
	{ \
		__auto_type gradespool_value = expression; \
		gradespool_begin("="); \
		_Generic(gradespool_value, _Bool: gradespool_truth, char: gradespool_character, \
			signed char: gradespool_signed, short: gradespool_signed, signed: gradespool_signed, \
			long: gradespool_signed, long long: gradespool_signed, unsigned char: gradespool_unsigned, \
			unsigned short: gradespool_unsigned, unsigned: gradespool_unsigned, \
			unsigned long: gradespool_unsigned, unsigned long long: gradespool_unsigned, \
			float: gradespool_float, double: gradespool_double, long double: gradespool_double, \
			char *: gradespool_string, const char *: gradespool_string, \
			default: gradespool_pointer)(gradespool_value); \
	}
/* clang-format on */

#else

#define GRADESPOOL_BE_STRICT
#define GRADESPOOL_DO(expression)                                                                            \
	(void)(expression, gradespool::Keeper());                                                            \
	gradespool_begin("=")
#define GRADESPOOL_RETURN(expression) gradespool::returned(expression)

namespace gradespool
{
/* A comma takes any left side, even a void one. An object is left to free its own memory. */
struct Keeper {
};
template <class T> void operator,(T *pointer, Keeper)
{
	gradespool_keep(&pointer, sizeof pointer);
}

/* Of the overloads that fit a value, the one of the highest rank is chosen. */
template <int N> struct Rank : Rank<N - 1> {
};
template <> struct Rank<0> {
};
template <bool Condition> using If = typename std::enable_if<Condition>::type;

template <class T> void show(const T &value);

template <class T> void show_items(const T &items, const char *opener, const char *closer)
{
	const char *separator = "";

	gradespool_write(opener);
	for (const auto &item : items) {
		gradespool_write(separator);
		show(item);
		separator = ", ";
	}
	gradespool_write(closer);
}

template <class T, unsigned long Index, bool Done = Index == std::tuple_size<T>::value> struct Tuple {
	static void show_from(const T &tuple)
	{
		using std::get;
		gradespool_write(Index ? ", " : "");
		show(get<Index>(tuple));
		Tuple<T, Index + 1>::show_from(tuple);
	}
};

template <class T, unsigned long Index> struct Tuple<T, Index, true> {
	static void show_from(const T &)
	{
	}
};

template <class T> If<std::is_same<T, bool>::value> show_as(const T &value, Rank<8>)
{
	gradespool_truth(value);
}

template <class T> If<std::is_same<T, char>::value> show_as(const T &value, Rank<8>)
{
	gradespool_character(value);
}

template <class T> If<std::is_floating_point<T>::value> show_as(const T &value, Rank<8>)
{
	std::is_same<T, float>::value ? gradespool_float(value) : gradespool_double(value);
}

template <class T> If<std::is_integral<T>::value || std::is_enum<T>::value> show_as(const T &value, Rank<7>)
{
	std::is_unsigned<T>::value ? gradespool_unsigned((unsigned long long)value)
				   : gradespool_signed((long long)value);
}

template <class T> If<std::is_convertible<T, const char *>::value> show_as(const T &value, Rank<6>)
{
	gradespool_string(value);
}

template <class T, class = typename T::traits_type> void show_as(const T &text, Rank<5>)
{
	gradespool_text(text.data(), text.size());
}

template <class T, class = typename T::mapped_type> void show_as(const T &map, Rank<4>)
{
	const char *separator = "";

	gradespool_write("{");
	for (const auto &entry : map) {
		gradespool_write(separator);
		show(entry.first);
		gradespool_write(": ");
		show(entry.second);
		separator = ", ";
	}
	gradespool_write("}");
}

template <class T, class = typename T::key_type> void show_as(const T &set, Rank<3>)
{
	show_items(set, "set(", ")");
}

template <class T> auto show_as(const T &items, Rank<2>) -> decltype((void)items.begin())
{
	show_items(items, "{", "}");
}

template <class T> If<std::is_array<T>::value> show_as(const T &items, Rank<2>)
{
	show_items(items, "{", "}");
}

template <class T> auto show_as(const T &optional, Rank<2>) -> decltype((void)optional.has_value())
{
	optional ? show(*optional) : gradespool_write("nullopt");
}

template <class T> If<std::is_pointer<T>::value> show_as(const T &pointer, Rank<1>)
{
	gradespool_pointer(pointer);
}

template <class T> If<std::tuple_size<T>::value != 0> show_as(const T &tuple, Rank<1>)
{
	gradespool_write("{");
	Tuple<T, 0>::show_from(tuple);
	gradespool_write("}");
}

template <class T> void show_as(const T &, Rank<0>)
{
	static_assert(sizeof(T) == 0, "a value of this type cannot be compared with the expected one");
}

template <class T> void show(const T &value)
{
	show_as(value, Rank<8>());
}

template <class T> void returned(const T &value)
{
	gradespool_begin("=");
	show(value);
}
} // namespace gradespool

#endif
