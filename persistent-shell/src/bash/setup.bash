# shellcheck shell=bash disable=SC2034
# The first lines that the shell reads. The names are long because they share the shell with the model's own.

unset HISTFILE
# What Standard sets, so that programs neither page nor colour their output.
export NO_COLOR=1 TERM=dumb PAGER=cat GIT_PAGER=cat
# With no trap, a program that dies of SIGINT would end the whole command.
trap : INT

# Node makes its output non-blocking, and so that of every program that shares the open pipe. Those then fail with
# EAGAIN. On Linux each command opens the pipe afresh. On macOS that would only copy the descriptor, so a new bash is
# given the pipe as its input, which it makes blocking.
__pristine_output=2
__pristine_unblocker=
case $OSTYPE in
  linux*) { :; } >/dev/fd/1 && __pristine_output=/dev/fd/1 ;;
  darwin*) __pristine_unblocker=$BASH ;;
esac
readonly __pristine_output __pristine_unblocker

# From here on there is no prompt, and what bash says of jobs or prints in an EXIT trap is output.
unset PS1 PS2
exec 2>&1
