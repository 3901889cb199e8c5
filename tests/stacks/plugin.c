/* Built twice, into libraries whose one call lies at the same address, in frames of different
 * shapes. Unwinding the second by the rule for the first reads address 8. */
#ifdef KEEPS_FRAME_POINTER
#define THREE_BYTES "mov %rsp, %rbp; .cfi_def_cfa_register %rbp;"
#else
#define THREE_BYTES "xor %rbp, %rbp;"
#endif

__asm__(".text; .globl call_through; .type call_through, @function; call_through: .cfi_startproc;"
        "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16;" THREE_BYTES "call *%rdi;"
        "pop %rbp; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc; .size call_through, . - call_through");
