#pragma once

#include "lowdim/context.hpp"
#include "lowdim/rows.hpp"

namespace lowdim {

/// Whether a table is dense, exactly symmetric, finite and not negative, with a diagonal of zeros.
bool is_clean_table(const Rows& table, const Context& context);

}  // namespace lowdim
