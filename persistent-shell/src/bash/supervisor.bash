# shellcheck shell=bash
# What the host starts. It runs the shell, and ends the shell's programs when its own input closes. The input closes when
# Pristine ends the shell, and also when dsh quits or is killed.
#
# The rest of the input is for the shell, so nothing may follow the last line.

# Lists the shell and what it started. Those are all processes of this session, except for the supervisor's own process
# group and the one that the host made. It fails if the host did not give us a session of our own.
shell_programs() {
  if [[ ! -r /proc/self/stat ]]; then
    # The `ps` of macOS shows no sessions, and cannot run in the sandbox. System call 310 is getsid.
    perl -e '
      $session = syscall(310, 0);
      exit 1 if $session != $ARGV[0];
      for $pid (1 .. 99999) {
        next if syscall(310, $pid) != $session;
        print "$pid " if getpgrp($pid) != $session && getpgrp($pid) != getpgrp(0);
      }' $$
    return
  fi
  local file pid state group session own_group
  read_stat /proc/self/stat
  own_group=$group
  [[ $session == "$group_from_host" ]] || return 1
  for file in /proc/[0-9]*/stat; do
    read_stat "$file" || continue
    [[ $state != Z && $session == "$group_from_host" ]] || continue
    [[ $group == "$own_group" || $group == "$group_from_host" ]] || echo "$pid"
  done
}

# Sets pid, state, group and session from a process's stat file.
read_stat() {
  local line
  read -r line <"$1" || return
  pid=${line%% *}
  # shellcheck disable=SC2086
  set -- ${line##*) }
  state=$1 group=$3 session=$4
}

# shellcheck disable=SC2086
end_programs() {
  local programs
  programs=$(shell_programs) || return
  kill -TERM $programs
  SECONDS=0
  while [[ $programs ]] && ((SECONDS < 3)); do
    sleep 0.01
    programs=$(shell_programs)
  done
  kill -KILL $programs
  # A daemon can hold the pipe open, and so keep the last `cat` running.
  kill -HUP 0
}

# The traps keep these helpers alive when a command signals its own process group, as `kill 0` does.
pass_input() {
  trap '' INT TERM
  cat -u
  kill -HUP 0
}

# The shell is interactive, so that it survives an unset variable or an interrupt, and a user's .bashrc does its work.
run_shell() {
  trap : INT TERM
  HISTFILE='' "$BASH" --noprofile --norc --noediting +H +o history -i
  # shellcheck disable=SC2182
  printf '@REPORT@' exited "$?" '' '' ''
}

# The host's output is a socket, on which Linux cannot open /dev/stderr. This makes it a pipe.
pass_output() {
  trap '' TERM
  exec cat -u
}

supervise() {
  trap : HUP INT TERM
  # The shell gets a process group of its own, so that it is hung up first and cannot go on to its next command.
  set -m
  pass_input | run_shell
  set +m
  end_programs
}

# The process group that the host made for us.
if [[ -r /proc/self/stat ]]; then
  read_stat /proc/self/stat
  group_from_host=$group
fi

# A host that calls `process.exit` kills that group outright, so the supervisor takes another.
set -m
supervise 2>/dev/null | pass_output; exit
