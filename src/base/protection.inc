/* For every assembly file. The linker marks a library for branch protection, and gives it a stack
 * that cannot be executed, only if each of its objects says so.
 *
 * The code is protected whatever the flags: CFLAGS do not reach the assembler, and a processor that
 * lacks the feature takes its instructions for no-ops. */
#if defined(__x86_64__)
#define FEATURE_PROPERTY 0xc0000002
#define FEATURES 3 /* indirect branch tracking, shadow stack */
#elif defined(__aarch64__)
#define FEATURE_PROPERTY 0xc0000000
#define FEATURES 7 /* BTI, PAC, guarded control stack */
#endif

    .pushsection .note.gnu.property, "a", %note
    .balign 8
    .long 4, 16, 5 /* the sizes of the name and the property; NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .long FEATURE_PROPERTY, 4, FEATURES, 0
    .popsection

    .pushsection .note.GNU-stack, "", %progbits
    .popsection
