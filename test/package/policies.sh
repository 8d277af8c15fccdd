#!/usr/bin/env bash
# Checks those of the policies in docs/xsdk.md that the text of the headers shows.
set -euo pipefail
cd "$(dirname "$0")/../../include"
code=$(grep -rn '' weft | sed -E 's/"([^"\\]|\\.)*"/""/g; s|//.*||')
failed=0

# Fails with the reason $1 on each line that matches the pattern $2. The line $3 has to.
forbid() {
    grep -qP "$2" <<<"$3" || { echo "the pattern for \"$1\" overlooks: $3" && failed=1; }
    ! grep -P "$2" <<<"$code" || { echo "^ $1" && failed=1; }
}

forbid "M3: use the caller's communicator" '\bMPI_(COMM_WORLD|Init|Init_thread|Finalize|Abort)\b' 'MPI_Barrier(MPI_COMM_WORLD);'
forbid "M6: leave the process's settings alone" \
    '\b(signal|sigaction|set_terminate|setenv|setlocale|feenableexcept|fesetround|\w+_set_num_threads)\(' 'signal(SIGFPE, f);'
forbid "M9: a macro's name starts with WEFT_" '#\s*define (?!WEFT_|(OMPI|MPICH)_SKIP_MPICXX)' '#define MIN(a, b) a'
forbid "M11: only debug::print has a default stream" \
    '^(?!weft/debug/print.hpp).*\b((stdout|stderr|std::(cout|cerr|clog))\b|(printf|puts|perror)\()' 'puts("");'
[[ $(ls) == weft ]] || { echo "M9: every header lies in weft/" && failed=1; }
exit $failed
