// Lets a long command save its work when it is told to stop: by Ctrl-C, SIGTERM or a closed terminal.
#pragma once

namespace shohin::cli {

/// From here on those signals are only noted.
void catch_interrupts();
bool was_interrupted();
/// Ends the process as the signal would have, so that a shell's loop stops too.
[[noreturn]] void end_by_interrupt();

}  // namespace shohin::cli
