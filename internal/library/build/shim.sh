#!/bin/sh
# Stands in for a compiler during a project's own build: runs clang, and notes the command.
compiler={{quote .Compiler}}
records={{quote .Records}}

probe= compiles_only= has_output= optimizes= unusual=
for arg; do
    case $arg in
    -c) compiles_only=yes ;;
    -E | -S | -M | -MM) compiles_only=yes probe=yes ;;
    -o*) has_output=yes ;;
    -O*) optimizes=yes ;;
    - | conftest* | */CMakeTmp/* | */CMakeScratch/* | */meson-private/*) probe=yes ;;
    esac
done
set -- "$@"{{range .Flags}} {{quote .}}{{end}}
if [ "$has_output" ] && [ -z "$compiles_only" ]; then
    set -- "$@"{{range .Link}} {{quote .}}{{end}}
fi

# Half the commands of a CMake check only link an object. GCC's driver calls the same linker, and
# starts in a tenth of the time that clang takes to load.
if [ "$HARROW_CONFIGURING" ] && [ {{quote .Language}} = c ] && [ -x /usr/bin/gcc ] && [ "$has_output" ]; then
    for arg; do
        case $arg in
        -o | cmTC_* | *.c.o | -l* | -O[0-3] | -D* | -Wall | -Wextra | -g | -rdynamic) ;;
        *) unusual=yes ;;
        esac
    done
    [ "$unusual" ] || exec /usr/bin/gcc "$@"
fi

# A configure check must get the compiler's true answer, warnings included.
if [ "$probe" ] || [ "$HARROW_CONFIGURING" ]; then
    exec "$compiler" "$@"
fi

# clang lists the files that it includes.
export CC_PRINT_HEADERS=1 CC_PRINT_HEADERS_FILE="$records/$HARROW_STEP-$$.includes"

# Only the objects' symbols matter, so they are not optimized.
"$compiler" "$@" -w -Wno-everything -O0 -g0 -fno-lto
status=$?

# The options may be GCC's alone, or the code may compile only when optimized.
if [ $status != 0 ]; then
    unknown=$("$compiler" '-###' "$@" 2>&1 | sed -nE "s/.*error: (unknown argument:?|unsupported option) '([^']*)'.*/ \2 /p")
    for arg; do
        shift
        case $unknown in *" $arg "*) ;; *) set -- "$@" "$arg" ;; esac
    done
    if [ "$unknown$optimizes" ]; then
        "$compiler" "$@" -w -Wno-everything -g0 -fno-lto
        status=$?
    fi
fi

# A file for each process keeps parallel compilers from mixing their notes.
printf '%s\0' $# $status {{quote .Language}} "$PWD" "$@" >>"$records/$HARROW_STEP-$$"
exit $status
