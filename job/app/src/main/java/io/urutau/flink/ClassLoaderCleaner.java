package io.urutau.flink;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.reflect.Field;
import java.security.Provider;
import java.security.Security;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import org.apache.flink.util.FlinkUserCodeClassLoader;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets a session cluster unload a job's classes after the job has ended.
 *
 * <p>The job's libraries leave threads, shutdown hooks, security providers and JDBC drivers in the
 * JVM. Each of them keeps all the job's classes loaded, so with Flink's default metaspace a
 * TaskManager would die at its fourth job. This class removes them.
 *
 * <p>Flink does not tell a job when it is done with the job's classes, so a thread polls until the
 * class loader is closed. The cleanup must not use a class of the jar that is not loaded by then.
 */
final class ClassLoaderCleaner {
  private static final Logger LOG = LoggerFactory.getLogger(ClassLoaderCleaner.class);
  private static final ClassLoader LOADER = ClassLoaderCleaner.class.getClassLoader();
  private static final long POLL_MILLIS = 2_000;

  /** The loader finds this file until Flink closes the loader. */
  private static final String OWN_CLASS_FILE = ClassLoaderCleaner.class.getSimpleName() + ".class";

  /**
   * The classes of an ended job survive several garbage collections, but the JVM runs only two
   * before it reports that the metaspace is full. So this class asks for more when the metaspace is
   * scarce.
   */
  private static final int MAX_COLLECTIONS = 4;

  private static final int FIRST_JAVA_WITH_THREAD_HOLDER = 19;

  private ClassLoaderCleaner() {}

  /**
   * Starts the polling thread, if this is a job on a cluster. Call it once for each class loader.
   */
  static void start() {
    if (LOADER instanceof FlinkUserCodeClassLoader) {
      Thread thread = new Thread(ClassLoaderCleaner::awaitEndAndClean, "urutau-janitor");
      thread.setDaemon(true);
      thread.start();
    }
  }

  private static void awaitEndAndClean() {
    try {
      int collections = 0;
      while (ClassLoaderCleaner.class.getResource(OWN_CLASS_FILE) != null) {
        if (collections < MAX_COLLECTIONS && isMetaspaceScarce()) {
          collections++;
          System.gc();
        }
        Thread.sleep(POLL_MILLIS);
      }
    } catch (InterruptedException e) {
      return;
    }
    attempt(ClassLoaderCleaner::runShutdownHooks);
    attempt(ClassLoaderCleaner::deregisterDrivers);
    attempt(ClassLoaderCleaner::removeProviders);
    attempt(
        () ->
            ((Thread)
                    staticField("org.apache.hadoop.fs.FileSystem$Statistics", "STATS_DATA_CLEANER"))
                .interrupt());
    attempt(
        () ->
            ((ExecutorService)
                    staticField(
                        "software.amazon.awssdk.core.ResponseInputStream$TimeoutScheduler",
                        "INSTANCE"))
                .shutdownNow());
    attempt(ClassLoaderCleaner::stopConnectionReaper);
    // The SDKs of Azure and Couchbase run on Reactor's threads.
    attempt(
        () -> ownClass("reactor.core.scheduler.Schedulers").getMethod("shutdownNow").invoke(null));
    detachLoaderFromThreads();
  }

  private static boolean isMetaspaceScarce() {
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getName().equals("Metaspace"))
        .map(MemoryPoolMXBean::getUsage)
        .anyMatch(usage -> usage.getMax() > 0 && usage.getUsed() > usage.getMax() / 2);
  }

  /** Runs the shutdown hooks that this job registered. Iceberg's hooks stop its thread pools. */
  private static void runShutdownHooks() throws ReflectiveOperationException {
    Class<?> hooks = Class.forName("java.lang.ApplicationShutdownHooks");
    List<Thread> all;
    synchronized (hooks) {
      all =
          ((Map<?, ?>) field(hooks, "hooks").get(null))
              .keySet().stream().map(Thread.class::cast).toList();
    }

    for (Thread hook : all) {
      Object task = taskOf(hook);
      if (task != null
          && LOADER.equals(task.getClass().getClassLoader())
          && Runtime.getRuntime().removeShutdownHook(hook)) {
        hook.start();
      }
    }
  }

  private static @Nullable Object taskOf(Thread thread) throws ReflectiveOperationException {
    if (Runtime.version().feature() < FIRST_JAVA_WITH_THREAD_HOLDER) {
      return field(Thread.class, "target").get(thread);
    }
    Object holder = field(Thread.class, "holder").get(thread);
    return field(holder.getClass(), "task").get(holder);
  }

  private static void deregisterDrivers() throws SQLException {
    // It takes two rounds. If another job has registered a driver of the same class name, listing
    // the drivers loads this job's class of that name, which then registers itself.
    for (int round = 0; round < 2; round++) {
      for (Driver driver : Collections.list(DriverManager.getDrivers())) {
        if (LOADER.equals(driver.getClass().getClassLoader())) {
          DriverManager.deregisterDriver(driver);
        }
      }
    }
  }

  /** Removes the security providers that this job registered, which Kafka's SASL logins do. */
  private static void removeProviders() {
    for (Provider provider : Security.getProviders()) {
      if (LOADER.equals(provider.getClass().getClassLoader())) {
        Security.removeProvider(provider.getName());
      }
    }
  }

  /**
   * Stops the AWS SDK's idle-connection thread. It lives on because Iceberg never closes the HTTP
   * client that its S3 clients share.
   */
  private static void stopConnectionReaper() throws ReflectiveOperationException {
    Object reaper =
        staticField(
            "software.amazon.awssdk.http.apache5.internal.conn.IdleConnectionReaper", "INSTANCE");
    Object task = field(reaper.getClass(), "reaperTask").get(reaper);
    if (task != null) {
      field(task.getClass(), "stopping").set(task, true);
      ((ExecutorService) field(reaper.getClass(), "exec").get(reaper)).shutdownNow();
    }
  }

  /**
   * Resets the context class loader of threads that outlive the job. For example, the JDK's shared
   * timer thread keeps the loader of whichever code used it first.
   */
  private static void detachLoaderFromThreads() {
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (LOADER.equals(thread.getContextClassLoader())) {
        thread.setContextClassLoader(LOADER.getParent());
        attempt(() -> field(Thread.class, "inheritedAccessControlContext").set(thread, null));
      }
    }
  }

  private static Object staticField(String type, String name) throws ReflectiveOperationException {
    return field(ownClass(type), name).get(null);
  }

  private static Class<?> ownClass(String type) throws ClassNotFoundException {
    Class<?> owner = Class.forName(type, false, LOADER);
    if (!LOADER.equals(owner.getClassLoader())) {
      throw new ClassNotFoundException(type + " is the cluster's, and serves other jobs too");
    }
    return owner;
  }

  private static Field field(Class<?> type, String name) throws NoSuchFieldException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  /**
   * Runs one step and ignores its failure, since the classes of a library that the job never used
   * cannot be found. The step is an {@link AutoCloseable} because an interface of our own could no
   * longer be loaded.
   */
  private static void attempt(AutoCloseable step) {
    try {
      step.close();
    } catch (Exception | LinkageError e) {
      LOG.debug("Cleaning up after the job skips a step", e);
    }
  }
}
