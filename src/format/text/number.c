/* Reads the numbers of ONNX text exactly, whatever the locale. */
#include "format/text/lexer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DIGIT_LIMIT = 800, EXPONENT_LIMIT = 100000, EXPONENT_ROOM = 24 };

static bool is_nan(Str word)
{
    return str_is_any_case(word, "nan");
}

static bool is_infinity(Str word)
{
    return str_is_any_case(word, "inf") || str_is_any_case(word, "infinity");
}

static bool at_magnitude(const Lexer *lexer)
{
    Token token = lexer->token;
    return token.kind == TOKEN_INTEGER || token.kind == TOKEN_DECIMAL ||
           (token.kind == TOKEN_WORD && (is_nan(token.text) || is_infinity(token.text)));
}

bool lex_at_number(const Lexer *lexer)
{
    return at_magnitude(lexer) || lex_at(lexer, "-") || lex_at(lexer, "+");
}

Status lex_number(Lexer *lexer, Number *number)
{
    size_t at = lexer->token.at;
    bool negative = !lex_accept(lexer, "+") && lex_accept(lexer, "-");
    if (!at_magnitude(lexer))
        return LEX_UNEXPECTED(lexer, "a number");
    *number = (Number){at, lexer->token.text, negative, lexer->token.kind == TOKEN_INTEGER};
    lex_advance(lexer);
    return STATUS_OK;
}

static Status refuse(const Lexer *lexer, Number number, const char *cause)
{
    return LEX_FAIL(lexer, number.at, "%s%.*s %s", number.negative ? "-" : "",
                    STR_ARG(str_slice(number.digits, 0, 40)), cause);
}

static Status read_magnitude(const Lexer *lexer, Number number, uint64_t limit, uint64_t *value)
{
    if (!number.is_integer)
        return refuse(lexer, number, "is no integer");
    *value = 0;
    for (size_t i = 0; i < number.digits.size; i++) {
        uint64_t digit = (uint64_t)(number.digits.data[i] - '0');
        if (digit > limit || *value > (limit - digit) / 10)
            return refuse(lexer, number, "is out of range");
        *value = *value * 10 + digit;
    }
    return STATUS_OK;
}

Status number_to_int(const Lexer *lexer, Number number, int64_t *value)
{
    uint64_t magnitude = 0;
    TRY(read_magnitude(lexer, number, (uint64_t)INT64_MAX + number.negative, &magnitude));
    *value = (int64_t)(number.negative ? 0 - magnitude : magnitude);
    return STATUS_OK;
}

Status number_to_unsigned(const Lexer *lexer, Number number, uint64_t *value)
{
    return read_magnitude(lexer, number, number.negative ? 0 : UINT64_MAX, value);
}

Status lex_int(Lexer *lexer, int64_t *value)
{
    Number number;
    TRY(lex_number(lexer, &number));
    return number_to_int(lexer, number, value);
}

/* Spells 1.25e3 as 125e1, since the C library takes the decimal point from the locale. */
static void spell_without_point(Str digits, char spelling[DIGIT_LIMIT + EXPONENT_ROOM])
{
    size_t size = 0, i = 0;
    int64_t shift = 0, exponent = 0;
    for (bool after_point = false; i < digits.size && (digits.data[i] | 0x20) != 'e'; i++) {
        if (digits.data[i] == '.') {
            after_point = true;
        } else {
            spelling[size++] = digits.data[i];
            shift += after_point;
        }
    }
    Str tail = str_slice(digits, i + 1, SIZE_MAX);
    bool negative = !str_skip(&tail, "+") && str_skip(&tail, "-");
    for (i = 0; i < tail.size && exponent < EXPONENT_LIMIT; i++)
        exponent = exponent * 10 + (tail.data[i] - '0');
    (void)snprintf(spelling + size, EXPONENT_ROOM, "e%" PRId64,
                   (negative ? -exponent : exponent) - shift);
}

/* A float is rounded once, from the digits: by way of a double it can land on its neighbour. */
static Status read_real(const Lexer *lexer, Number number, bool single, double *value)
{
    if (is_nan(number.digits)) {
        *value = NAN;
    } else if (is_infinity(number.digits)) {
        *value = INFINITY;
    } else {
        char spelling[DIGIT_LIMIT + EXPONENT_ROOM];
        if (number.digits.size > DIGIT_LIMIT)
            return refuse(lexer, number, "has too many digits");
        spell_without_point(number.digits, spelling);
        *value = single ? strtof(spelling, NULL) : strtod(spelling, NULL);
        if (isinf(*value))
            return refuse(lexer, number, single ? "is too large for a float" : "is too large");
    }
    if (number.negative)
        *value = -*value;
    return STATUS_OK;
}

Status number_to_float(const Lexer *lexer, Number number, float *value)
{
    double wide = 0;
    TRY(read_real(lexer, number, true, &wide));
    *value = (float)wide;
    return STATUS_OK;
}

Status number_to_double(const Lexer *lexer, Number number, double *value)
{
    return read_real(lexer, number, false, value);
}
