package io.urutau.sink;

import io.urutau.state.TableState;
import java.util.List;

/**
 * One step of a table.
 *
 * <p>While the table has a copy in progress, chunks and segments are staged. The commit whose
 * {@code next} has no copy publishes: what is staged, with its own segments, replaces whatever
 * readers saw. There the log wins, in whatever order the two came: a key of any staged segment
 * removes every chunk row that has it.
 *
 * @param chunks from {@link TableWriter#finish}, one for each chunk of the copy
 * @param segments of the log, in order
 */
public record Commit(List<byte[]> chunks, List<Segment> segments, TableState next) {}
