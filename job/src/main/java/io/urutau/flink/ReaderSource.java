package io.urutau.flink;

import io.urutau.engine.Run;
import io.urutau.engine.protocol.Message;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * The readers, as a Flink source. Work is handed out by events and not as splits, which Flink would
 * keep and restore: a restored job reads its positions from the destination like any other.
 */
final class ReaderSource implements Source<Message, ReaderSource.Nothing, ReaderSource.Nothing> {
  private static final long serialVersionUID = 1L;

  private final Run run;

  /** All that a savepoint holds. */
  record Nothing() implements SourceSplit {
    @Override
    public String splitId() {
      return "nothing";
    }
  }

  ReaderSource(Run run) {
    this.run = run;
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<Message, Nothing> createReader(SourceReaderContext context) {
    return new ReaderTask(run, context);
  }

  @Override
  public SplitEnumerator<Nothing, Nothing> createEnumerator(
      SplitEnumeratorContext<Nothing> context) {
    return new ReaderEnumerator(run, context);
  }

  @Override
  public SplitEnumerator<Nothing, Nothing> restoreEnumerator(
      SplitEnumeratorContext<Nothing> context, Nothing checkpoint) {
    return createEnumerator(context);
  }

  @Override
  public SimpleVersionedSerializer<Nothing> getSplitSerializer() {
    return new NothingSerializer();
  }

  @Override
  public SimpleVersionedSerializer<Nothing> getEnumeratorCheckpointSerializer() {
    return new NothingSerializer();
  }

  private static final class NothingSerializer implements SimpleVersionedSerializer<Nothing> {
    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(Nothing nothing) {
      return new byte[0];
    }

    @Override
    public Nothing deserialize(int version, byte[] bytes) {
      return new Nothing();
    }
  }
}
