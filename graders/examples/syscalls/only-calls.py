#!/usr/bin/python3 -I
"""only-calls CALL,CALL... PROGRAM has the kernel kill a static program at any other system call."""
import os
import sys

import seccomp

# What starting and ending take, before and after main.
RUNTIME = ("execve brk arch_prctl set_tid_address set_robust_list rseq prlimit64 readlink readlinkat getrandom "
           "mprotect exit_group")

rules = seccomp.SyscallFilter(seccomp.KILL_PROCESS)
for name in sys.argv[1].split(",") + RUNTIME.split():
    rules.add_rule(seccomp.ALLOW, name)
rules.load()
os.execv(sys.argv[2], sys.argv[2:])
