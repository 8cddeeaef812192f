#!/bin/sh
# A JITPRIM_CXX that runs c++ once for each source and afterwards copies the result, so that tests
# can afford thousands of cache misses.
#
#   MOCK_IMAGES     the folder in which it remembers
#   MOCK_ONE_IMAGE  if set, all sources mean the same and share one result
#   MOCK_GATE       if set, a folder: it leaves a file there, and waits for one named "open"
set -eu
[ "$1" != --version ] || exec c++ --version

pass=first
for word; do
    case $word in
    -o*) image=${word#-o} ;;
    *.cpp) source=$word ;;
    *.s) pass=second ;;
    esac
done

if [ "${MOCK_GATE-}" ]; then
    : >"$MOCK_GATE/waiting-$$"
    while [ -d "$MOCK_GATE" ] && [ ! -e "$MOCK_GATE/open" ]; do sleep 0.01; done
fi

kept=$MOCK_IMAGES/$pass
[ "${MOCK_ONE_IMAGE-}" ] || kept=$kept-$(cksum <"$source")
[ ! -e "$kept" ] || exec cp "$kept" "$image"
c++ "$@"
cp "$image" "$kept.$$"
mv "$kept.$$" "$kept"
