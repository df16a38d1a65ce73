package io.urutau.source;

/**
 * A table whose log is read.
 *
 * @param table as it was at {@code position}
 * @param position transactions that this covers are skipped, with their schema changes
 */
public record FollowedTable(SourceTable table, Position position) {}
