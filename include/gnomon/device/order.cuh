#pragma once

namespace gnomon::device {

enum class Order : unsigned char { row_major, column_major };

}  // namespace gnomon::device
