/* Reads and writes numbers with a decimal point, whatever locale the host program has chosen. */
#ifndef ONNXED_BASE_C_LOCALE_H
#define ONNXED_BASE_C_LOCALE_H

#include <locale.h>

/* Switches this thread to the C locale, and returns what to give c_locale_leave(). */
static inline locale_t c_locale_enter(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : (locale_t)0;
}

static inline void c_locale_leave(locale_t former)
{
    if (former)
        freelocale(uselocale(former));
}

#endif
