#!/usr/bin/python3 -I
"""emulate PROGRAM NUMBER... calls its entry point with the numbers, and says what the call did."""
import struct
import sys

from unicorn import UC_ARCH_X86, UC_HOOK_CODE, UC_MODE_64, Uc, x86_const

DATA, STACK, RETURN = 0x80000, 0xf0000, 0xff000
program, numbers = open(sys.argv[1], "rb").read(), [int(word) for word in sys.argv[2:]]
entry, headers = struct.unpack_from("<QQ", program, 24)
offset, address, _, size = struct.unpack_from("<4Q", program, headers + 8)
register = {name: getattr(x86_const, f"UC_X86_REG_{name.upper()}")
            for name in "rbx rbp r12 r13 r14 r15 rsp rdi rsi rax rip".split()}
saved = {name: 0x5eed0000 + place for place, name in enumerate(list(register)[:6])}
executed: "list[int]" = []

cpu = Uc(UC_ARCH_X86, UC_MODE_64)
cpu.mem_map(0, 0x100000)
cpu.mem_write(address, program[offset:offset + size])
cpu.mem_write(DATA, struct.pack(f"<{len(numbers)}q", *numbers))
cpu.mem_write(STACK - 8, struct.pack("<Q", RETURN))
for name, value in {**saved, "rsp": STACK - 8, "rdi": DATA, "rsi": len(numbers)}.items():
    cpu.reg_write(register[name], value)
cpu.hook_add(UC_HOOK_CODE, lambda cpu, place, *rest: executed.append(place))
cpu.emu_start(entry, RETURN, count=100000)
if cpu.reg_read(register["rip"]) != RETURN:
    sys.exit("The function did not return.")
changed = [name for name, value in {**saved, "rsp": STACK}.items() if cpu.reg_read(register[name]) != value]
print(f"result: {(cpu.reg_read(register['rax']) ^ 1 << 63) - (1 << 63)}")
print(f"changed: {' '.join(changed) or 'none'}\ninstructions: {len(executed)}")
