	.globl sum
sum:	xor %eax, %eax
	jmp 2f
1:	add (%rdi,%rsi,8), %rax
2:	dec %rsi
	jns 1b
	ret
