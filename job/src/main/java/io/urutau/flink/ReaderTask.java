package io.urutau.flink;

import io.urutau.engine.Run;
import io.urutau.engine.protocol.Message;
import io.urutau.engine.protocol.Order;
import io.urutau.engine.protocol.Uplink;
import io.urutau.engine.reader.Outbox;
import io.urutau.engine.reader.Reader;
import io.urutau.flink.ReaderSource.Nothing;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Reader} in a source task. */
final class ReaderTask implements SourceReader<Message, Nothing> {
  private final Outbox outbox = new Outbox();
  private final AtomicReference<@Nullable Throwable> crash = new AtomicReference<>();
  private final Reader reader;
  private boolean finished;

  ReaderTask(Run run, SourceReaderContext context) {
    Uplink uplink =
        TaskUplink.open(
            run,
            context.getIndexOfSubtask(),
            context::sendSourceEventToCoordinator,
            failure -> {
              crash.compareAndSet(null, failure);
              outbox.wake();
            });
    reader = new Reader(run, uplink, outbox);
  }

  @Override
  public void start() {}

  @Override
  public InputStatus pollNext(ReaderOutput<Message> output) throws Exception {
    Throwable failure = crash.get();
    if (failure != null) {
      ExceptionUtils.rethrowException(failure);
    }
    if (finished) {
      return InputStatus.END_OF_INPUT;
    }
    Message message = outbox.poll();
    if (message == null) {
      return InputStatus.NOTHING_AVAILABLE;
    }
    output.collect(message);
    return InputStatus.MORE_AVAILABLE;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return outbox.available();
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    Order order = Envelope.order(event);
    reader.obey(order);
    if (order instanceof Order.Finish) {
      finished = true;
      outbox.wake();
    }
  }

  @Override
  public List<Nothing> snapshotState(long checkpoint) {
    return List.of();
  }

  @Override
  public void addSplits(List<Nothing> splits) {}

  @Override
  public void notifyNoMoreSplits() {}

  @Override
  public void close() {
    reader.close();
  }
}
