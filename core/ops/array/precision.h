#pragma once

namespace fuselens::ops {

/// For as long as it lives, this thread's new arrays hold every float as a double and never round it, whatever their
/// dtype. They must not meet arrays that were made outside it, nor become Tensors.
class ExactFloats {
public:
    ExactFloats();
    ExactFloats(const ExactFloats&) = delete;
    ExactFloats& operator=(const ExactFloats&) = delete;
    ~ExactFloats();

    static bool areOn();

private:
    bool wereOn_;
};

} // namespace fuselens::ops
