package io.urutau.flink;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.writer.WriterTask;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * The Flink operator that runs a {@link WriterTask}. It is created in the task, and never
 * serialized.
 */
final class WriterOperator extends AbstractStreamOperator<DataMessage>
    implements OneInputStreamOperator<DataMessage, DataMessage> {
  private static final long serialVersionUID = 1L;

  /** All writers together buffer at most one sixth of a heap, even if they all run in one JVM. */
  private static final int HEAP_FRACTION = 6;

  private final transient WriterTask writer;

  WriterOperator(PipelineRun run, StreamOperatorParameters<DataMessage> parameters) {
    super(parameters);
    TaskUplink.open(run, parameters);
    int writers = getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks();
    long budget = Runtime.getRuntime().maxMemory() / HEAP_FRACTION / writers;
    MailboxExecutor mailbox = parameters.getMailboxExecutor();
    writer =
        new WriterTask(
            run.openSink(),
            budget,
            run.scratch(),
            work -> mailbox.execute(work::run, "a slow write has ended"),
            message -> output.collect(new StreamRecord<>(message)));
  }

  @Override
  public void processElement(StreamRecord<DataMessage> element) {
    writer.accept(element.getValue());
  }

  @Override
  public void close() throws Exception {
    writer.close();
    super.close();
  }
}
