#pragma once

namespace fuselens::bench {

/// The bytes that this process has resident, once freed memory has gone back to the system.
double residentBytes();

/// The most that it has had since the last call of residentBytes().
double peakResidentBytes();

} // namespace fuselens::bench
