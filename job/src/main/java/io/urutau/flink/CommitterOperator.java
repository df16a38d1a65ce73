package io.urutau.flink;

import io.urutau.engine.Run;
import io.urutau.engine.committer.Committer;
import io.urutau.engine.protocol.Message;
import io.urutau.engine.protocol.Report;
import io.urutau.engine.protocol.Uplink;
import org.apache.flink.runtime.operators.coordination.OperatorEventDispatcher;
import org.apache.flink.runtime.operators.coordination.OperatorEventGateway;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Runs a {@link Committer} in a task. It is made there, and never serialized. */
final class CommitterOperator extends AbstractStreamOperator<Message>
    implements OneInputStreamOperator<Message, Message> {
  private static final long serialVersionUID = 1L;

  private final transient Committer committer;

  CommitterOperator(Run run, StreamOperatorParameters<Message> parameters) {
    super(parameters);
    OperatorEventDispatcher events = parameters.getOperatorEventDispatcher();
    OperatorEventGateway gateway = events.getOperatorEventGateway(getOperatorID());
    Uplink uplink =
        new Uplink() {
          @Override
          public void report(Report report) {
            gateway.sendEventToCoordinator(new Envelope(report));
          }

          @Override
          public void crash(Throwable failure) {
            parameters.getContainingTask().getEnvironment().failExternally(failure);
          }
        };
    committer = new Committer(run.openSink(), run.scratch(), uplink);
    events.registerEventHandler(getOperatorID(), event -> committer.obey(Envelope.order(event)));
  }

  @Override
  public void processElement(StreamRecord<Message> element) {
    committer.accept(element.getValue());
  }

  @Override
  public void close() throws Exception {
    committer.close();
    super.close();
  }
}
