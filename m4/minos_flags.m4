# MINOS_FLAGS: sets CHECK_CFLAGS and SANITIZER_CFLAGS, which only CI turns on.
AC_DEFUN([MINOS_FLAGS], [
AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AC_ARG_ENABLE([sanitizers],
    [AS_HELP_STRING([--enable-sanitizers], [build programs with ASan and UBSan])])
AS_IF([test "$enable_werror" = yes], [CHECK_CFLAGS=-Werror])
AS_IF([test "$enable_sanitizers" = yes],
    [SANITIZER_CFLAGS="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer"])
# GCC's shared UBSan would load a libstdc++ too old for conda-forge's rocm-smi.
AS_IF([test "$enable_sanitizers" = yes && ! $CC --version | grep -q clang],
    [SANITIZER_CFLAGS="$SANITIZER_CFLAGS -static-libasan -static-libubsan"])
AC_SUBST([CHECK_CFLAGS])
AC_SUBST([SANITIZER_CFLAGS])
])
