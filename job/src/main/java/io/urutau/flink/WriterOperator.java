package io.urutau.flink;

import io.urutau.engine.Run;
import io.urutau.engine.protocol.Message;
import io.urutau.engine.writer.Writer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Runs a {@link Writer} in a task. It is made there, and never serialized. */
final class WriterOperator extends AbstractStreamOperator<Message>
    implements OneInputStreamOperator<Message, Message> {
  private static final long serialVersionUID = 1L;

  /** All writers together hold at most this part of a heap, even if they share one. */
  private static final int HEAP_FRACTION = 6;

  private final transient Writer writer;

  WriterOperator(Run run, StreamOperatorParameters<Message> parameters) {
    super(parameters);
    TaskUplink.open(run, parameters);
    int writers = getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks();
    long budget = Runtime.getRuntime().maxMemory() / HEAP_FRACTION / writers;
    writer =
        new Writer(run.openSink(), budget, message -> output.collect(new StreamRecord<>(message)));
  }

  @Override
  public void processElement(StreamRecord<Message> element) {
    writer.accept(element.getValue());
  }

  @Override
  public void close() throws Exception {
    writer.close();
    super.close();
  }
}
