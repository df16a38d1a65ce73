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

/** Makes an operator, and its link to the coordinator. */
final class WorkerFactory extends AbstractStreamOperatorFactory<Message>
    implements OneInputStreamOperatorFactory<Message, Message>,
        CoordinatedOperatorFactory<Message> {
  private static final long serialVersionUID = 1L;

  static {
    // Every process that runs a part of the job comes here.
    Janitor.start();
  }

  private final Run run;
  private final Task task;

  WorkerFactory(Run run, Task task) {
    this.task = task;
    this.run = run;
  }

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Flink's signature.
  public <T extends StreamOperator<Message>> T createStreamOperator(
      StreamOperatorParameters<Message> parameters) {
    return (T)
        switch (task) {
          case HANDOVER -> new HandoverOperator(parameters);
          case WRITER -> new WriterOperator(run, parameters);
          case COMMITTER -> new CommitterOperator(run, parameters);
          case MAINTAINER -> new MaintainerOperator(run, parameters);
        };
  }

  @Override
  public Class<? extends StreamOperator<Message>> getStreamOperatorClass(ClassLoader loader) {
    return switch (task) {
      case HANDOVER -> HandoverOperator.class;
      case WRITER -> WriterOperator.class;
      case COMMITTER -> CommitterOperator.class;
      case MAINTAINER -> MaintainerOperator.class;
    };
  }

  @Override
  public OperatorCoordinator.Provider getCoordinatorProvider(String name, OperatorID operator) {
    return new LinkProvider(run, task, operator);
  }

  private record LinkProvider(Run run, Task task, OperatorID operator)
      implements OperatorCoordinator.Provider {
    @Override
    public OperatorID getOperatorId() {
      return operator;
    }

    @Override
    public OperatorCoordinator create(OperatorCoordinator.Context context) {
      return new WorkerLink(run, task, context);
    }
  }
}
