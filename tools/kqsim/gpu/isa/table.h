/*
 * A .def file lists operations, one row each, with their meaning as a C expression. It is included
 * twice: to make a function of each row, then to make the table. The line number ties them
 * together.
 */
#ifndef KQSIM_ISA_TABLE_H
#define KQSIM_ISA_TABLE_H

#define PASTE(a, b) a##b
#define EXPAND_AND_PASTE(a, b) PASTE(a, b)
#define ROW_FUNCTION EXPAND_AND_PASTE(row_at_line_, __LINE__)

/* For a name that a row's expression may use, but need not. */
#define OFFERED __attribute__((unused))

#endif
