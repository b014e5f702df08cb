# MINOS_FLAGS: sets CHECK_CFLAGS and SANITIZER_CFLAGS, which only CI turns on.
AC_DEFUN([MINOS_FLAGS], [
AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AC_ARG_ENABLE([sanitizers],
    [AS_HELP_STRING([--enable-sanitizers], [build programs with ASan and UBSan])])
AS_IF([test "$enable_werror" = yes], [CHECK_CFLAGS=-Werror])
AS_IF([test "$enable_sanitizers" = yes],
    [SANITIZER_CFLAGS="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([CHECK_CFLAGS])
AC_SUBST([SANITIZER_CFLAGS])
])
