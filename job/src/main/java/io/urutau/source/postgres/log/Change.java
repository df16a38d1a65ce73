package io.urutau.source.postgres.log;

import org.jspecify.annotations.Nullable;

/** An insert has no row before it and a delete none after. An update may lack the one before. */
record Change(byte operation, @Nullable Tuple before, @Nullable Tuple after, Commit commit) {}
