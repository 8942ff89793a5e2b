/* Minimal startup code that runs `main` on a Cortex-M under QEMU. Replace it with your vendor's. */
#include "board.h"

#include <stdint.h>

/* Arm semihosting operations, and the reason codes of SYS_EXIT. */
enum { SYS_WRITE0 = 0x04, SYS_EXIT = 0x18 };
enum { ADP_STOPPED_APPLICATION_EXIT = 0x20026, ADP_STOPPED_RUN_TIME_ERROR = 0x20023 };

/* The coprocessor access control register, and its bits that enable the FPU. */
#define CPACR (*(volatile uint32_t *)0xe000ed88)
#define CPACR_FPU_FULL_ACCESS (0xf << 20)

int main(void);
extern char stack_top[];

static void call_semihosting(uint32_t operation, uintptr_t argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void print(const char *text) { call_semihosting(SYS_WRITE0, (uintptr_t)text); }

/* QEMU loads .data and zeroes the RAM, so this handler does neither. */
void reset(void) {
#ifdef __ARM_FP
    CPACR |= CPACR_FPU_FULL_ACCESS;
#endif
    call_semihosting(SYS_EXIT, main() == 0 ? ADP_STOPPED_APPLICATION_EXIT : ADP_STOPPED_RUN_TIME_ERROR);
}

__attribute__((section(".vectors"), used)) static const struct {
    char *initial_stack_pointer;
    void (*reset_handler)(void);
} vector_table = {stack_top, reset};
