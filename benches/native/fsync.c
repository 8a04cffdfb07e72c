// Loaded into SQLite's shell, so that it syncs as the other contestants do. conda-forge builds it
// without HAVE_FDATASYNC, and fsync also writes the file's times.

#include <unistd.h>

int fsync(int file) { return fdatasync(file); }
