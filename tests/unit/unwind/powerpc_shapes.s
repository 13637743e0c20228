# SPDX-License-Identifier: GPL-2.0
# Shapes of e500 code. Each "rule" holds up to the next, and says where the caller's sp is (in r1, or
# by the back chain) and where the return address is.
.macro rule sp, pc
rule_\sp\()_\pc\()_\@:
.endm

.text
.globl _start
_start:
	rule r1, lr;	blr
callee:
	rule r1, lr;	blr
spe_saves:
	rule r1, lr;	stwu 1,-32(1)
	rule chain, lr;	mflr 0; stw 0,36(1)
	rule chain, saved; evstdd 30,8(1); evstdd 31,16(1); bl callee; lwz 0,36(1); evldd 30,8(1); mtlr 0
	rule chain, lr;	evldd 31,16(1); addi 1,1,32
	rule r1, lr;	blr
spe_comparison_in_prologue:
	rule r1, lr;	stwu 1,-32(1)
	rule chain, lr;	mflr 0; efdcmpgt 0,3,4; stw 0,36(1)
	rule chain, saved; bl callee; lwz 0,36(1); efdcmpgt 0,3,4; mtlr 0
	rule chain, lr;	addi 1,1,32
	rule r1, lr;	blr
spe_comparison_in_epilogue:
	rule r1, lr;	stwu 1,-32(1)
	rule chain, lr;	mflr 0; stw 0,36(1)
	rule chain, saved; bl callee; lwz 0,36(1); addi 1,1,32
	rule r1, saved;	efdcmpgt 0,3,4; mtlr 0
	rule r1, lr;	blr
spe_leaf:
	rule r1, lr;	stwu 1,-32(1)
	rule chain, lr;	evstdd 31,16(1)
1:			efdmul 3,3,4; efdcmpgt 7,3,5; evmergehi 9,3,3; bgt 7,1b; evldd 31,16(1); addi 1,1,32
	rule r1, lr;	blr
spe_optimized_for_size:
	rule r1, lr;	stwu 1,-48(1)
	rule chain, lr;	mflr 0; addi 11,1,-112; stw 0,52(1)
	rule chain, saved; bl _save64gpr_30; bl callee; addi 11,1,-96; b _rest64gpr_30_x
_save64gpr_30:
	rule r1, lr;	evstdd 30,128(11); evstdd 31,136(11); blr
_rest64gpr_30_x:
	rule chain, saved; evldd 30,128(11); lwz 0,148(11); evldd 31,136(11); addi 1,11,144
	rule r1, saved;	mtlr 0
	rule r1, lr;	blr
tail_call_through_bss_plt:
	rule r1, lr;	li 9,100; mtctr 9
1:			lwzu 10,4(3); add 4,4,10; bdnz 1b; b bss_stub
tail_call_through_secure_plt:
	rule r1, lr;	li 9,100; mtctr 9
1:			lwzu 10,4(3); add 4,4,10; bdnz 1b; b secure_stub
call_and_tail_call_through_bss_plt:
	rule r1, lr;	stwu 1,-16(1)
	rule chain, lr;	mflr 0; stw 0,20(1)
	rule chain, saved; bl bss_stub
1:			lwzu 10,4(3); add 4,4,10; bdnz 1b; lwz 0,20(1); addi 1,1,16
	rule r1, saved;	mtlr 0
	rule r1, lr;	b bss_stub
find_got_by_blrl:
	rule r1, lr;	stwu 1,-16(1)
	rule chain, lr;	mflr 0
	rule chain, r0;	bl got - 4; stw 30,8(1); mflr 30; stw 0,20(1)
	rule chain, saved; bl bss_stub; lwz 0,20(1); lwz 30,8(1); mtlr 0
	rule chain, lr;	addi 1,1,16
	rule r1, lr;	blr
secure_stub:
	rule r1, lr;	lis 11,0x1001; lwz 11,4(11); mtctr 11; bctr

.section .old_got, "awx", @progbits
	rule r1, lr;	blrl
got:
	rule none, none; .long 0

.section .old_plt, "awx", @nobits
bss_stub:
	rule r1, lr;	.space 64
	rule none, none
