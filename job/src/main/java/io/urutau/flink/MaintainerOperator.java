package io.urutau.flink;

import io.urutau.engine.Run;
import io.urutau.engine.protocol.Message;
import io.urutau.engine.upkeep.Maintainer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Runs the {@link Maintainer} in a task. It is made there, and never serialized. No message reaches
 * it: its input only ends it with the rest of the job.
 */
final class MaintainerOperator extends AbstractStreamOperator<Message>
    implements OneInputStreamOperator<Message, Message> {
  private static final long serialVersionUID = 1L;

  private final transient Maintainer maintainer;

  MaintainerOperator(Run run, StreamOperatorParameters<Message> parameters) {
    super(parameters);
    maintainer = new Maintainer(run, run.openSink(), TaskUplink.open(run, parameters)::tell);
    parameters
        .getOperatorEventDispatcher()
        .registerEventHandler(getOperatorID(), event -> maintainer.obey(Envelope.order(event)));
  }

  @Override
  public void processElement(StreamRecord<Message> element) {
    throw new IllegalStateException("a committer has sent a message on");
  }

  @Override
  public void close() throws Exception {
    maintainer.close();
    super.close();
  }
}
