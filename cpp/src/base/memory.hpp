#pragma once

namespace lowdim {

/// The bytes that the process may still allocate: no more than the machine has, and within the
/// limits on its address space and on its container.
double usable_memory();

}  // namespace lowdim
