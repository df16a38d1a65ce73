package io.urutau.flink;

import io.urutau.engine.protocol.Message;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Passes a reader's messages on. It is there for its {@link WorkerLink}. */
final class HandoverOperator extends AbstractStreamOperator<Message>
    implements OneInputStreamOperator<Message, Message> {
  private static final long serialVersionUID = 1L;

  HandoverOperator(StreamOperatorParameters<Message> parameters) {
    super(parameters);
  }

  @Override
  public void processElement(StreamRecord<Message> element) {
    output.collect(element);
  }
}
