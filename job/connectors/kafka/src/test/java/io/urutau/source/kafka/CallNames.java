package io.urutau.source.kafka;

import io.urutau.error.UrutauException;
import io.urutau.source.ChangeListener;
import java.lang.reflect.Proxy;
import java.util.List;

/** Makes listeners that note the name of each call, and throw a table's failure. */
final class CallNames {
  private CallNames() {}

  static ChangeListener addedTo(List<String> names) {
    return (ChangeListener)
        Proxy.newProxyInstance(
            CallNames.class.getClassLoader(),
            new Class<?>[] {ChangeListener.class},
            (proxy, method, arguments) -> {
              if (method.getName().equals("failed")) {
                throw (UrutauException) arguments[1];
              }
              return names.add(method.getName());
            });
  }
}
