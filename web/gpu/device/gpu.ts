// What the models on one device share: its limits and its compiled shaders.
import { Failure, toFailure } from './failure.js';

const computeStage = 4;

/** The most that a dispatch's uniforms take. */
export const uniformBytes = 1024;

export interface Program {
  /** Once `ready` has resolved without a failure. */
  pipeline?: GPUComputePipeline;
  ready: Promise<Failure | undefined>;
}

export function isHardware(info: GPUAdapterInfo | undefined): boolean {
  const names = [info?.architecture, info?.device, info?.description].join();
  return !info?.isFallbackAdapter && !/software|swiftshader|llvmpipe|basic render/i.test(names);
}

export class Gpu {
  readonly device: GPUDevice;
  readonly isHardware: boolean;
  /** A tensor that is larger than a binding lies in several buffers of this size, its *pages*. It is a power of two. */
  readonly pageBytes: number;
  readonly mostBindings: number;
  /** In multiplications. It is a guess, until the device has been timed. */
  workPerMillisecond: number;
  loss: Failure | undefined;
  /** Whether it has failed in a way that a new device might not. */
  isSuspect = false;
  readonly #programs = new Map<string, Program>();
  readonly #layouts = new Map<string, GPUBindGroupLayout>();

  constructor(device: GPUDevice) {
    this.device = device;
    this.isHardware = isHardware(device.adapterInfo);
    this.workPerMillisecond = this.isHardware ? 2e8 : 2e7;
    const { maxBufferSize, maxStorageBufferBindingSize, maxStorageBuffersPerShaderStage } = device.limits;
    this.pageBytes = 2 ** Math.floor(Math.log2(Math.min(maxBufferSize, maxStorageBufferBindingSize, 2 ** 31)));
    this.mostBindings = maxStorageBuffersPerShaderStage;
    device.lost.then(({ message }) => {
      const cause = message.trim() ? ` (${message.trim()})` : '';
      this.loss = new Failure('engine-failed', `the GPU device was lost${cause}, so the model must be loaded again`);
    });
  }

  /** Makes calls of WebGPU at once, and later tells if any has failed. The application's own error scopes see nothing. */
  async check(calls: () => void): Promise<Failure | undefined> {
    const { device } = this;
    let thrown: Failure | undefined;
    device.pushErrorScope('validation');
    device.pushErrorScope('out-of-memory');
    try {
      calls();
    } catch (error) {
      thrown = toFailure(error);
    }
    const [shortage, invalid] = await Promise.all([0, 1].map(() => device.popErrorScope().catch((error) => error)));
    if (shortage) return new Failure('out-of-memory', `the GPU is out of memory: ${shortage.message.trim()}`);
    return thrown ?? (invalid ? toFailure(invalid) : undefined);
  }

  /** For uniforms and then storage buffers: an `r` for each that is only read, and a `w` for each that is written. */
  layout(access: string): GPUBindGroupLayout {
    let layout = this.#layouts.get(access);
    if (!layout) {
      const buffers: GPUBufferBindingLayout[] = [
        { type: 'uniform', hasDynamicOffset: true },
        ...Array.from(access, (letter) => ({ type: letter === 'r' ? 'read-only-storage' : 'storage' }) as const),
      ];
      const entries = buffers.map((buffer, binding) => ({ binding, visibility: computeStage, buffer }));
      layout = this.device.createBindGroupLayout({ entries });
      this.#layouts.set(access, layout);
    }
    return layout;
  }

  /** Starts to compile a shader, unless there is one under that key. Nothing waits for it until it is dispatched. */
  program(key: string, access: string, write: () => string): Program {
    const known = this.#programs.get(key);
    if (known) return known;
    const { device } = this;
    let compiling: Promise<GPUComputePipeline | Failure> | undefined;
    const checked = this.check(() => {
      const module = device.createShaderModule({ code: write() });
      const layout = device.createPipelineLayout({ bindGroupLayouts: [this.layout(access)] });
      compiling = device.createComputePipelineAsync({ layout, compute: { module } }).catch(toFailure);
    });
    const program: Program = {
      ready: Promise.all([checked, compiling]).then(([failure, compiled]) => {
        if (!failure && !(compiled instanceof Failure)) program.pipeline = compiled;
        else this.#programs.delete(key);
        return program.pipeline ? undefined : (failure ?? (compiled as Failure));
      }),
    };
    this.#programs.set(key, program);
    return program;
  }
}
