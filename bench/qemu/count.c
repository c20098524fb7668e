// A plugin for QEMU 7 or 8 that counts an ARM64 program's instructions. Whenever the program asks for its parent's
// id, the count so far is written to the file that PERCELL_COUNT_FILE names.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// Debian has no package with the plugins' header.
struct qemu_plugin_tb;
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_syscall_cb(uint64_t, void (*)(uint64_t, unsigned, int64_t));

enum { GETPPID = 173 };

int qemu_plugin_version = 1;
static _Thread_local uint64_t count;

static void executed(unsigned processor, void *instructions) { count += (uintptr_t)instructions; }

static void translated(uint64_t plugin, struct qemu_plugin_tb *block) {
    qemu_plugin_register_vcpu_tb_exec_cb(block, executed, 0, (void *)qemu_plugin_tb_n_insns(block));
}

static void called(uint64_t plugin, unsigned processor, int64_t number) {
    FILE *file = number == GETPPID ? fopen(getenv("PERCELL_COUNT_FILE"), "w") : NULL;
    if (file) {
        fprintf(file, "%" PRIu64, count);
        fclose(file);
    }
}

int qemu_plugin_install(uint64_t plugin) {
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, translated);
    qemu_plugin_register_vcpu_syscall_cb(plugin, called);
    return 0;
}
