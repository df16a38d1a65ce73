package io.urutau.engine.protocol;

import io.urutau.meter.Total;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkSizing;
import java.io.Serializable;
import java.util.List;

/** From the coordinator to a worker. */
public sealed interface Order extends Serializable {
  /** Drops all work of earlier epochs. The reader that is told to also starts on the log. */
  record Open(Epoch epoch, boolean readLog) implements Order {}

  /** Drops all work; an epoch may follow. */
  record Close() implements Order {}

  /** Drops all work and ends the task. */
  record Finish() implements Order {}

  /** For the first committer: figures to put into Flink's registry. */
  record Show(List<Total> totals) implements Order {}

  /** Copies one chunk of a keyed table. */
  record ReadChunk(int table, ChunkPlan plan, int chunk) implements Order {}

  /** For the reader that has the log. */
  sealed interface ToLog extends Order {}

  /** Freezes an append table, follows its log from there, and copies it. */
  record CopyExactly(int table, ChunkSizing sizing) implements ToLog {}

  /** Cuts as soon as the log covers a position, and has these tables' copies published there. */
  record CutAt(String position, List<Integer> publish) implements ToLog {}

  /** Cuts at this position, or sooner if it is some seconds away, and reads no further. */
  record LastCut(String position) implements ToLog {}

  /** All cuts up to this one are committed. */
  record Settled(long cut) implements ToLog {}

  /** The pipeline record holds this position. */
  record Confirm(String position) implements ToLog {}
}
