//go:build !purego

#include "textflag.h"

// func addFourSSE(sum, a, b, c, d *float32, n int)
TEXT ·addFourSSE(SB), NOSPLIT, $0-48
	MOVQ sum+0(FP), DI
	MOVQ a+8(FP), R8
	MOVQ b+16(FP), R9
	MOVQ c+24(FP), R10
	MOVQ d+32(FP), R11
	MOVQ n+40(FP), CX
	XORQ AX, AX

loop:
	MOVUPS (R8)(AX*4), X0
	MOVUPS (R9)(AX*4), X1
	MOVUPS (R10)(AX*4), X2
	MOVUPS (R11)(AX*4), X3
	MOVUPS (DI)(AX*4), X4
	ADDPS  X1, X0
	ADDPS  X3, X2
	ADDPS  X2, X0
	ADDPS  X0, X4
	MOVUPS X4, (DI)(AX*4)
	ADDQ   $4, AX
	CMPQ   AX, CX
	JLT    loop
	RET
