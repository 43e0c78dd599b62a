	.globl sum
sum:	xor %eax, %eax
1:	cmp $0, %rsi
	je 2f
	mov (%rdi), %rbx
	add %rbx, %rax
	add $8, %rdi
	dec %rsi
	jmp 1b
2:	ret
