import { render } from 'preact';
import { Playground } from './state/playground.js';
import { App } from './ui/app.js';
import './styles/base.css';
import './styles/page.css';
import './styles/panels.css';
import './styles/values.css';
import './styles/graph.css';

const playground = new Playground();
render(<App playground={playground} />, document.body);
playground.openSample();
