package io.urutau.flink;

import io.urutau.engine.Run;
import io.urutau.engine.control.Control;
import io.urutau.engine.coordinator.Role;
import io.urutau.engine.protocol.Order;
import io.urutau.flink.ReaderSource.Nothing;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;

/** Connects the readers with the coordinator. */
final class ReaderEnumerator implements SplitEnumerator<Nothing, Nothing> {

  private final SplitEnumeratorContext<Nothing> context;
  private final Control control;

  /** Each reader's present start, so that an order for an earlier one is dropped. */
  private final Map<Integer, UUID> starts = new ConcurrentHashMap<>();

  ReaderEnumerator(Run run, SplitEnumeratorContext<Nothing> context) {

    this.context = context;
    this.control = Controls.obtain(run);
  }

  @Override
  public void start() {}

  @Override
  public void addReader(int reader) {
    UUID start = UUID.randomUUID();
    starts.put(reader, start);
    control.arrived(
        Role.READER,
        reader,
        context.currentParallelism(),
        order -> context.runInCoordinatorThread(() -> send(reader, start, order)));
  }

  /** Flink calls this for every reader that it resets. */
  @Override
  public void addSplitsBack(List<Nothing> splits, int reader) {
    starts.remove(reader);
    control.lost(Role.READER, reader);
  }

  @Override
  public void handleSourceEvent(int reader, SourceEvent event) {
    Envelope.deliver(event, reader, control);
  }

  @Override
  public void handleSplitRequest(int reader, @Nullable String host) {}

  @Override
  public Nothing snapshotState(long checkpoint) {
    return new Nothing();
  }

  @Override
  public void close() {
    starts.clear();
    control.coordinator().lostAll(Role.READER);
  }

  private void send(int reader, UUID start, Order order) {
    if (start.equals(starts.get(reader)) && context.registeredReaders().containsKey(reader)) {
      context.sendEventToSourceReader(reader, new Envelope(order));
    }
  }
}
