package io.urutau.flink;

import io.urutau.engine.Run;
import io.urutau.engine.protocol.Message;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.CoordinatedOperatorFactory;
import org.apache.flink.streaming.api.operators.OneInputStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;

/** Makes the committer operators, and their link to the coordinator. */
final class CommitterFactory extends AbstractStreamOperatorFactory<Message>
    implements OneInputStreamOperatorFactory<Message, Message>,
        CoordinatedOperatorFactory<Message> {
  private static final long serialVersionUID = 1L;

  private final Run run;

  CommitterFactory(Run run) {
    this.run = run;
  }

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Flink's signature.
  public <T extends StreamOperator<Message>> T createStreamOperator(
      StreamOperatorParameters<Message> parameters) {
    return (T) new CommitterOperator(run, parameters);
  }

  @Override
  public Class<CommitterOperator> getStreamOperatorClass(ClassLoader loader) {
    return CommitterOperator.class;
  }

  @Override
  public OperatorCoordinator.Provider getCoordinatorProvider(String name, OperatorID operator) {
    return new LinkProvider(run, operator);
  }

  private record LinkProvider(Run run, OperatorID operator)
      implements OperatorCoordinator.Provider {
    @Override
    public OperatorID getOperatorId() {
      return operator;
    }

    @Override
    public OperatorCoordinator create(OperatorCoordinator.Context context) {
      return new CommitterLink(run, context);
    }
  }
}
